circlet_module(scene USES ops layout)
circlet_embed(circlet_scene themeFile "${PROJECT_SOURCE_DIR}/resources/themes/circlet.theme")
