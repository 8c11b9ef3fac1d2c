circlet_module(workflow USES passes lower scene)
