circlet_module(run USES ops LINKS Eigen3::Eigen ${XNNPACK_LIBRARY} ${PTHREADPOOL_LIBRARY})
