//! The `gnn` command.

fn main() -> std::process::ExitCode {
    gnn::cli::main()
}
