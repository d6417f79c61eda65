//! Fits a ring of points to a flower by gradient descent on the Chamfer loss, and draws both.
//!
//! Usage: `cargo run --release -p chamfer [FILE.svg]`

use std::f32::consts::TAU;
use std::fmt::Write;

use anyhow::{Context, Result};
use burn::tensor::{Device, Tensor, TensorData};
use burn_scatter::chamfer_loss;

const POINTS: usize = 240;
const STEPS: usize = 200;

/// The loss is a mean, so one point's gradient shrinks with the number of points.
const RATE: f32 = 0.04 * POINTS as f32;

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "chamfer.svg".into());
    let device = Device::flex();
    let target = curve(4 * POINTS, |angle| 0.7 + 0.25 * (5.0 * angle).cos(), &device);
    let before = curve(POINTS, |_| 0.7, &device);

    let mut points = before.clone();
    for _ in 0..STEPS {
        let tracked = points.clone().autodiff().require_grad();
        let gradients = chamfer_loss(tracked.clone(), target.clone())?.backward();
        points = points - tracked.grad(&gradients).context("the points have no gradient")? * RATE;
    }

    let mut svg = String::from(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 420">"#);
    svg += r#"<rect width="800" height="420" fill="white"/>"#;
    for (name, points, centre) in [("before", before, 200.0), ("after", points, 600.0)] {
        let loss: f32 = chamfer_loss(points.clone(), target.clone())?.try_into_scalar()?;
        println!("{name}: loss {loss:.5}");
        write!(
            svg,
            r#"<text x="{centre}" y="405" text-anchor="middle" font-family="sans-serif">{name}: loss {loss:.5}</text>"#
        )?;
        draw(&mut svg, &target, centre, "#bbb")?;
        draw(&mut svg, &points, centre, "#c2410c")?;
    }
    std::fs::write(&path, svg + "</svg>\n").with_context(|| format!("cannot write {path}"))?;
    println!("wrote {path}");
    Ok(())
}

/// Points at even angles on a curve in polar form.
fn curve(count: usize, radius: impl Fn(f32) -> f32, device: &Device) -> Tensor<2> {
    let angles = (0..count).map(|point| TAU * point as f32 / count as f32);
    let coordinates = angles.flat_map(|angle| [angle.cos(), angle.sin()].map(|part| radius(angle) * part));
    Tensor::from_data(TensorData::new(coordinates.collect(), [count, 2]), device)
}

fn draw(svg: &mut String, points: &Tensor<2>, centre: f32, colour: &str) -> Result<()> {
    for point in points.try_to_vec_as::<f32>()?.chunks(2) {
        let (x, y) = (centre + 180.0 * point[0], 195.0 - 180.0 * point[1]);
        write!(svg, r#"<circle cx="{x:.1}" cy="{y:.1}" r="2" fill="{colour}"/>"#)?;
    }
    Ok(())
}
