circlet_module(findings USES ops formats)
