//! Sums and solves in f64 on the device.

use super::oracle::assert_matches_oracle;
use super::{THIN, differences, folded, run};
use crate::analyses::recognition;
use crate::backend::gpu::{self, Gpu};
use crate::base::progress::Silent;
use crate::learn::ridge::Precision;
use crate::testing::{made_up_sample, oracle};

/// A device that keeps the sums and solves them, and has room for `room` bytes.
fn gpu_with_f64(room: usize, sources: gpu::Sources) -> Gpu {
    let options = gpu::Options {
        doubles: true,
        resident_bytes: Some(room),
        sources,
        ..Default::default()
    };
    Gpu::open(&gpu::find(None).unwrap(), options).unwrap()
}

#[test]
fn f64_on_the_device_matches_the_oracle_and_leaves_rough_sums_to_the_host() {
    let roomy = gpu_with_f64(1 << 30, Default::default());
    let efforts = assert_matches_oracle(&THIN, &[300.0, 0.02], &[&roomy]);
    let solvers = efforts
        .iter()
        .map(|it| (it.solver.solved_on_gpu, it.solver.precision));
    assert!(
        solvers.eq([(3, Precision::F32), (0, Precision::F64)]),
        "{efforts:?}"
    );
}

#[test]
fn f64_on_the_device_gives_the_host_s_weights_and_estimate_of_rounding() {
    let dir = tempfile::tempdir().unwrap();
    let mut corpus = oracle::corpus(&[900, 6]);
    for (index, (token, _)) in corpus.iter_mut().enumerate() {
        token.cells = vec![(1 + index % 7).to_string()];
    }
    oracle::write_store(&dir.path().join("store"), "count", &corpus);
    oracle::write_meanings(dir.path());
    let sample = crate::testing::load_sample(dir.path(), &["store"]);
    let mut weighted = folded(2);
    weighted.learning.weight = Some("count".into());
    for options in [folded(2), weighted] {
        let on = |room| {
            run(
                &sample,
                options.clone(),
                &gpu_with_f64(room, Default::default()),
            )
        };
        let (device, effort) = on(1 << 30);
        let (host, host_s) = on(1 << 20);
        assert_eq!(
            [effort.solver.solved_on_gpu, host_s.solver.solved_on_gpu],
            [2, 0]
        );
        assert!((effort.solver.rounding_error / host_s.solver.rounding_error - 1.0).abs() < 0.05);
        assert!(differences(&device, &host).0 <= 2);
        let [device, host] = [device, host].map(|it| it.likeness.unwrap().by_token);
        assert!(host.nrows() > 0 && (&device - &host).norm_l2() < 1e-3 * host.norm_l2());
    }
}

#[test]
fn f64_on_the_device_is_caught_if_a_kernel_is_slightly_wrong() {
    let (dir, sample) = made_up_sample(&[900]);
    for (shader, right, wrong) in [
        ("group", "column, sum)", "column, f64(f32(sum)) * 1.00001)"),
        ("invert", "root * select", "1.00001 * root * select"),
    ] {
        let folder = dir.path().join(shader);
        let file = format!("double/{shader}.wgsl");
        let text =
            std::fs::read_to_string(format!("{}/shaders/{file}", env!("CARGO_MANIFEST_DIR")));
        std::fs::create_dir_all(folder.join("double")).unwrap();
        std::fs::write(folder.join(file), text.unwrap().replace(right, wrong)).unwrap();
        let sources = gpu::Sources::read(&folder).unwrap();
        let gpu = gpu_with_f64(1 << 30, sources.clone());
        let outcome = recognition::cross_validate(&sample, &folded(2), None, &gpu, &Silent);
        let error = outcome.err().unwrap().to_string();
        assert!(error.contains("wrong numbers"), "{shader}: {error}");
        let options = gpu::Options {
            sources,
            ..gpu::Options::with_variant(gpu::Variant::DOUBLE)
        };
        let trials = gpu::check::try_options(&gpu::find(None).unwrap(), &options);
        assert!(
            matches!(trials[0].outcome, gpu::check::Outcome::Failed(_)),
            "{shader}"
        );
    }
}
