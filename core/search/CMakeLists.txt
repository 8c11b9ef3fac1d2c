circlet_module(search USES syntax ops LINKS ${RE2_LIBRARY})
