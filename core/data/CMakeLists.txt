circlet_module(data USES analysis LINKS PkgConfig::Png PkgConfig::Jpeg)
