//! The Rust side of `benches/compare`. `comparison/workers.py` describes the requests that it answers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use anyhow::{Context, Result, anyhow, bail};
use burn::tensor::{Device, TensorData, f16};
use burn_scatter_benches::{Form, Inputs, Library, Outputs, peak_gflops, workloads};
use clap::Parser;
use gnn::backend::Backend;
use serde_json::{Value, from_value, json};

/// Runs workloads for `benches/compare`, which starts this program itself.
#[derive(Parser)]
struct Arguments {
    /// flex, ndarray, wgpu, vulkan, cuda or ws://HOST:PORT. A server's token is read from GNN_TOKEN.
    #[arg(long, default_value = "flex")]
    backend: String,
}

fn main() -> Result<()> {
    let mut worker = Worker { device: device(&Arguments::parse().backend)?, forms: Vec::new() };
    for line in io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        // Stock Burn panics where it cannot do something, which should cost only that form.
        let reply = catch_unwind(AssertUnwindSafe(|| worker.answer(&request)));
        let reply = reply.unwrap_or_else(|_| Err(anyhow!("it panicked")));
        println!("{}", reply.unwrap_or_else(|error| json!({ "error": format!("{error:#}") })));
    }
    Ok(())
}

fn device(backend: &str) -> Result<Device> {
    match backend {
        #[cfg(feature = "cuda")]
        "cuda" => Ok(Device::cuda(0)),
        #[cfg(feature = "vulkan")]
        "vulkan" => Ok(Device::vulkan(burn::tensor::DeviceKind::DefaultDevice)),
        #[allow(unreachable_patterns)]
        "cuda" | "vulkan" => bail!("this program was built without the feature `{backend}`"),
        _ => {
            let backend: Backend = backend.parse()?;
            backend.device(env::var("GNN_TOKEN").ok().as_deref())
        }
    }
}

struct Worker {
    device: Device,
    /// Those of the row that was loaded last.
    forms: Vec<Form>,
}

impl Worker {
    fn answer(&mut self, request: &Value) -> Result<Value> {
        match text(request, "do")? {
            "describe" => Ok(json!({ "device": format!("{:?}", self.device) })),
            "peak" => Ok(json!({ "gflops": peak_gflops() })),
            "load" => self.load(request),
            "save" => self.save(request),
            "time" => self.time(request),
            other => bail!("unknown request `{other}`"),
        }
    }

    fn load(&mut self, request: &Value) -> Result<Value> {
        self.forms.clear();
        let row = text(request, "row")?;
        let workload = workloads::for_row(row).with_context(|| format!("no workload for the row `{row}`"))?;
        let mut inputs = Inputs { settings: from_value(request["settings"].clone())?, ..Inputs::new(&self.device) };
        for (name, array) in request["arrays"].as_object().context("`arrays` is missing")? {
            inputs.arrays.insert(name.clone(), read_array(array).with_context(|| format!("reading `{name}`"))?);
        }
        self.forms = workload(inputs)?;
        let forms = self.forms.iter().map(|form| match form.library {
            Library::Ours => ["ours", form.name],
            Library::Burn => ["burn", form.name],
        });
        Ok(json!({ "forms": forms.collect::<Vec<_>>() }))
    }

    fn save(&mut self, request: &Value) -> Result<Value> {
        for _ in 1..count(request, "calls")? {
            self.call(request)?;
        }
        let (outputs, ms) = self.call(request)?;
        let mut paths = Vec::new();
        for output in outputs {
            let path = format!("{}{}", text(request, "prefix")?, paths.len());
            let values: Vec<_> = output.read()?.into_iter().step_by(count(request, "stride")?).collect();
            let len = values.len();
            fs::write(&path, TensorData::new(values, [len]).as_bytes()).with_context(|| format!("writing {path}"))?;
            paths.push(path);
        }
        Ok(json!({ "paths": paths, "ms": ms }))
    }

    fn time(&mut self, request: &Value) -> Result<Value> {
        let end = Instant::now() + Duration::try_from_secs_f64(from_value(request["seconds"].clone())?)?;
        let mut times = Vec::new();
        while times.is_empty() || Instant::now() < end {
            times.push(self.call(request)?.1);
        }
        Ok(json!({ "ms": times }))
    }

    /// The outputs of one call of the request's form, and its milliseconds.
    fn call(&mut self, request: &Value) -> Result<(Outputs, f64)> {
        let position = count(request, "form")?;
        let form = self.forms.get_mut(position).with_context(|| format!("no form {position}"))?;
        let start = Instant::now();
        let outputs = form.run(&self.device)?;
        Ok((outputs, start.elapsed().as_secs_f64() * 1e3))
    }
}

fn read_array(array: &Value) -> Result<TensorData> {
    let bytes = fs::read(text(array, "path")?)?;
    let shape: Vec<usize> = from_value(array["shape"].clone())?;
    let (halves, words) = (bytes.as_chunks().0.iter().copied(), bytes.as_chunks().0.iter().copied());
    Ok(match text(array, "dtype")? {
        "float16" => TensorData::new(halves.map(f16::from_ne_bytes).collect(), shape),
        "float32" => TensorData::new(words.map(f32::from_ne_bytes).collect(), shape),
        "int32" => TensorData::new(words.map(i32::from_ne_bytes).collect(), shape),
        other => bail!("the dtype is {other}, expected float16, float32 or int32"),
    })
}

fn count(object: &Value, key: &str) -> Result<usize> {
    from_value(object[key].clone()).with_context(|| format!("`{key}` is not a count"))
}

fn text<'a>(object: &'a Value, key: &str) -> Result<&'a str> {
    object[key].as_str().with_context(|| format!("`{key}` is missing"))
}
