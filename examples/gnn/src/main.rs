//! The `gnn` command.

/// The system's allocator gives large buffers back, and every step would wait for fresh pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    gnn::cli::main()
}
