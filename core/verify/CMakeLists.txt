circlet_module(verify USES edit targets LINKS ${RE2_LIBRARY})
