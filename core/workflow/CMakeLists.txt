circlet_module(workflow USES passes lower scene LINKS PkgConfig::Nettle)
circlet_embed(circlet_workflow reportStyle "${PROJECT_SOURCE_DIR}/resources/report.css")
