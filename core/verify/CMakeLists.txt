circlet_module(verify USES edit targets)
circlet_embed(circlet_verify diagnosticsText "${PROJECT_SOURCE_DIR}/resources/diagnostics.txt")
