//! The choice of back end in a whole run, and the script for GPU workstations.

use std::path::Path;

use serde_json::Value;

use crate::exchange::{by_hand, load};
use crate::support::{fails, gpus, json, rows, run, sonolex};

const EVALUATE: &str =
    "evaluate job/store --vectors job/vectors.bin --folds 2 --test-only --force --out out";

fn small_job() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), "bench --tokens 200 --keep job --no-run");
    folder
}

#[test]
fn only_backend_gpu_takes_a_software_adapter() {
    let folder = small_job();
    let found = gpus();
    let adapter = |flags: &str| {
        run(folder.path(), &format!("{EVALUATE} {flags}"));
        json(folder.path().join("out/results.json"))["adapter"].clone()
    };
    assert_eq!(adapter("--backend cpu")["backend"], "cpu");
    assert_eq!(
        adapter("--backend gpu --device 0")["name"],
        found[0].adapter.name
    );
    assert_eq!(adapter("")["software"], false);
    for software in found.iter().filter(|found| found.adapter.software) {
        let line = format!("{EVALUATE} --device {}", software.index);
        assert!(fails(folder.path(), &line, 2).contains("only --backend gpu"));
    }
    let line = format!("{EVALUATE} --backend cpu --device 0");
    assert!(fails(folder.path(), &line, 2).contains("no effect"));
}

#[test]
fn results_record_the_gpu_s_work_and_the_time_of_starting_and_writing() {
    let folder = small_job();
    let results = |line: &str| {
        run(folder.path(), line);
        json(folder.path().join("out/results.json"))
    };
    assert!(results(&format!("{EVALUATE} --backend cpu"))["gpu"].is_null());
    let found = results(&format!("{EVALUATE} --backend gpu"));
    assert_eq!(crate::manual::undescribed(&found), [].into());
    let number = |path: &str| found.pointer(path).and_then(|it| it.as_f64()).expect(path);
    let usual = gpus().remove(0).variants;
    let used = &found["gpu"]["variants"]["rank"];
    assert!(usual.iter().any(|variant| used == variant));
    let rows = folder.path().join("job/store/rows.f16").metadata().unwrap();
    assert!(number("/gpu/bytes_up") > rows.len() as f64);
    assert!(number("/gpu/bytes_back") > 0.0);
    assert!(number("/gpu/dispatches") > number("/gpu/submissions"));
    assert!(number("/gpu/kernel_seconds/multiply") > 0.0);
    let [device, start, write, total] = ["start_device", "start", "write", "total"]
        .map(|stage| number(&format!("/timings/{stage}")));
    assert!(0.0 < device && device < start && 0.0 < write && start + write < total);
}

/// Elsewhere the system's own graphics API cannot be hidden.
#[test]
#[cfg(target_os = "linux")]
fn without_a_driver_auto_takes_the_cpu_and_gpu_says_what_to_do() {
    let folder = small_job();
    let without = |line: &str, status: i32| {
        let mut command = sonolex(folder.path());
        command
            .env("VK_DRIVER_FILES", "absent.json")
            .env("VK_ICD_FILENAMES", "absent.json");
        let output = command
            .args(line.split(' '))
            .assert()
            .code(status)
            .get_output()
            .clone();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert!(without("devices", 0).contains("No GPU adapter"));
    for line in ["devices --device 0", &format!("{EVALUATE} --backend gpu")] {
        let message = without(line, 1);
        assert!(
            message.contains("no GPU adapter") && message.contains("--backend cpu"),
            "{message}"
        );
    }
    assert!(!without(EVALUATE, 0).contains("GPU"));
    assert_eq!(
        json(folder.path().join("out/results.json"))["adapter"]["backend"],
        "cpu"
    );
}

/// Cuts the job's tokens to two chunks, as the padded solves would otherwise take minutes.
fn shorten_tokens(folder: &Path) {
    run(folder, "export job/store --out x");
    let (shape, values) = load(folder.join("x/chunks.npy"));
    let mut chunks = values.chunks(shape[1] as usize);
    let mut kept = Vec::new();
    let mut tokens = String::new();
    for token in rows(folder.join("x/tokens.csv")) {
        let all: Vec<_> = chunks
            .by_ref()
            .take(token["chunks"].parse().unwrap())
            .collect();
        kept.extend(all.iter().take(2).copied());
        tokens += &format!(
            "{},{},{}\n",
            token["token"],
            token["word"],
            all.len().min(2)
        );
    }
    by_hand(
        folder,
        &tokens,
        kept.len(),
        npyz::Order::C,
        |row, column| kept[row][column].into(),
    );
    run(folder, "import x --out job/store --force");
}

/// Runs the workstation script, which must exit with `status`, and returns its file.
fn workstation(mut python: assert_cmd::Command, folder: &Path, flags: &str, status: i32) -> Value {
    python.current_dir(folder);
    python.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/scripts/gpu_workstation.py"
    ));
    python.arg(env!("CARGO_BIN_EXE_sonolex"));
    python.args(flags.split(' ')).assert().code(status);
    json(folder.join("gpu-results.json"))
}

fn python() -> assert_cmd::Command {
    assert_cmd::Command::new(std::env::var_os("SONOLEX_PYTHON").unwrap_or("python3".into()))
}

#[test]
#[ignore = "needs PyTorch"]
fn the_workstation_script_gets_the_same_answers_from_pytorch() {
    let folder = small_job();
    shorten_tokens(folder.path());
    let flags = "--job job --torch-device cpu --minutes 60 --steps self_check evaluate_gpu \
                 evaluate_cpu torch_matmul torch_tuned torch_recipe";
    let results = workstation(python(), folder.path(), flags, 0);
    let number = |path: &str| results.pointer(path).and_then(Value::as_f64).expect(path);
    assert!(number("/evaluate_cpu/same_prediction") >= 0.995);
    for peer in ["torch_tuned/f32", "torch_tuned/tf32", "torch_recipe/f64"] {
        let number = |key: &str| number(&format!("/{peer}/{key}"));
        assert!(number("same_prediction") >= 0.995, "{results:#}");
        assert!(number("computing_seconds") < number("process_seconds"));
    }
    let top1 = |step: &str| number(&format!("/{step}/test_top1/gold"));
    assert!((top1("torch_tuned/f32") - top1("evaluate_gpu/runs/2")).abs() < 0.005);
    // An emulator's speed is compared with nothing.
    let software = results["self_check"]["adapter"]["software"] == true;
    assert_eq!(results["comparisons"].get("none").is_some(), software);
}

#[test]
#[ignore = "needs Python"]
fn the_workstation_script_keeps_errors_and_goes_on() {
    let folder = small_job();
    let folder = folder.path();
    shorten_tokens(folder);
    for (name, text) in [
        ("a/variants.txt", "portable-64x64\r\nportable-3x3\r\n"),
        ("a/multiply.wgsl", "nonsense"),
        ("b/variants.txt", "portable-64x128"),
    ] {
        let path = folder.join("sweep").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let flags = "--job job --sweep sweep --trials 2 --torch-device absent --minutes 60 --steps \
                 sweep isomorphy_gpu torch_matmul evaluate_cpu";
    let results = workstation(python(), folder, flags, 1);
    let trials = &results["sweep"]["trials"];
    let broken = trials["a/portable-64x64"]["outcomes"][1]["failed"].to_string();
    assert!(broken.contains("nonsense"), "{results:#}");
    assert!(
        trials["a/portable-3x3"]["error"]
            .to_string()
            .contains("no variant")
    );
    assert!(trials["b/portable-64x128"]["outcomes"][1]["gflops"].is_f64());
    assert!(results["isomorphy_gpu"]["runs"][2]["gpu"]["dispatches"].is_u64());
    assert!(results["torch_matmul"]["tf32"]["error"].is_string());
    let on_cpu = results["evaluate_cpu"]["by_threads"].as_object().unwrap();
    assert!(on_cpu.values().next().unwrap()["process_seconds"].is_f64());
}

/// The script keeps 15 s for cleaning up, which here leaves the steps under a second.
#[test]
#[ignore = "needs Python"]
fn the_workstation_script_keeps_to_its_time() {
    let folder = tempfile::tempdir().unwrap();
    let results = workstation(python(), folder.path(), "--minutes 0.26", 1);
    for step in ["self_check", "job"] {
        assert!(
            results[step]["error"].to_string().contains("time"),
            "{results:#}"
        );
    }
    assert!(results["torch_recipe"]["f64"]["error"].is_string());
}
