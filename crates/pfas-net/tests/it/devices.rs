use pfas_net::{Device, Error, link_cuda, tch};

#[test]
fn cuda_is_linked_wherever_libtorch_has_it() {
    let has_cuda = option_env!("LIBTORCH").is_some_and(|folder| {
        std::path::Path::new(folder)
            .join("lib/libtorch_cuda.so")
            .exists()
    });
    if has_cuda {
        assert!(link_cuda());
    }
    assert_eq!(link_cuda(), tch::utils::has_cudart());
}

#[test]
fn cuda_never_falls_back_to_the_cpu() {
    let (cuda, auto) = (Device::Cuda.resolve(), Device::Auto.resolve().unwrap());
    if tch::Cuda::is_available() {
        assert!(cuda.unwrap().is_cuda() && auto.is_cuda());
    } else {
        assert!(matches!(cuda, Err(Error::NoCuda(_))));
        assert_eq!(auto, tch::Device::Cpu);
    }
}

#[test]
fn devices_parse() {
    assert_eq!("CUDA".parse::<Device>().unwrap(), Device::Cuda);
    assert!(
        "gpu"
            .parse::<Device>()
            .unwrap_err()
            .to_string()
            .contains("auto, cpu or cuda")
    );
}
