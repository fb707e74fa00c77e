//! The compiler would notice a changed script, but not a new one.

fn main() {
    println!("cargo::rerun-if-changed=../host");
}
