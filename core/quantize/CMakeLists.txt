circlet_module(quantize USES passes data LINKS nlohmann_json::nlohmann_json Eigen3::Eigen)
