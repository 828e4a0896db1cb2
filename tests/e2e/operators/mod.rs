//! What operators use: `install`, `import`, `doctor`, `persona explain`, the console's server, and the references.

mod console;
mod doctor;
mod import;
mod install;
mod references;
