circlet_module(layout USES base LINKS Threads::Threads)
