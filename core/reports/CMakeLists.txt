circlet_module(reports USES analysis partition lower scene LINKS PkgConfig::Nettle)
circlet_embed(circlet_reports reportStyle "${PROJECT_SOURCE_DIR}/resources/report.css")
