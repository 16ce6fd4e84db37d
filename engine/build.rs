fn main() {
    // The interpreter's futures nest deeply, and the default stack is 1 MiB.
    println!("cargo:rustc-link-arg=-zstack-size=33554432");
}
