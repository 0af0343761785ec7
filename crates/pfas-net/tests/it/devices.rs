use pfas_net::{Device, Error, Precision, link_cuda, tch};

#[test]
fn cuda_is_linked_wherever_libtorch_has_it() {
    // libtorch looks for CUDA only once, so this needs a process that no other test has used.
    if std::env::var_os("PFAS_NET_ALONE").is_none() {
        let name = "devices::cuda_is_linked_wherever_libtorch_has_it";
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let output = alone
            .args(["--exact", name])
            .env("PFAS_NET_ALONE", "1")
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("ok. 1 passed"), "{report}");
        return;
    }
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
fn devices_and_precisions_parse() {
    assert_eq!("bf16".parse::<Precision>().unwrap(), Precision::Bf16);
    let refusal = "f16".parse::<Precision>().unwrap_err().to_string();
    assert!(refusal.contains("auto, f32 or bf16"), "{refusal}");
    assert_eq!("CUDA".parse::<Device>().unwrap(), Device::Cuda);
    assert!(
        "gpu"
            .parse::<Device>()
            .unwrap_err()
            .to_string()
            .contains("auto, cpu or cuda")
    );
}
