//! Makes a doctest of each listing in the README and `docs/`.

macro_rules! doctests {
    ($($name:ident: $path:literal,)*) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*

        #[cfg(test)]
        const TESTED: &[&str] = &[$($path),*];
    };
}

doctests! {
    readme: "README.md",
    adjoint: "docs/adjoint.md",
    arrays: "docs/arrays.md",
    communicators: "docs/communicators.md",
    datatypes: "docs/datatypes.md",
    debugging: "docs/debugging.md",
    dynamic_processes: "docs/dynamic-processes.md",
    files: "docs/files.md",
    guide: "docs/guide.md",
    launcher: "docs/launcher.md",
    porting: "docs/porting.md",
    recovery: "docs/recovery.md",
    shared_buffers: "docs/shared-buffers.md",
    simulator: "docs/simulator.md",
    testing: "docs/testing.md",
    windows: "docs/windows.md",
}

// Clippy with all features checks this copy of a listing, where a doctest would need a second build
// of the library.
#[cfg(feature = "cuda")]
#[expect(dead_code)]
mod devices;

#[test]
fn every_listing_of_code_is_compiled() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let pages = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let pages = pages.map(|name| format!("docs/{}", name.display())).chain(["README.md".into()]);
    for page in pages.filter(|page| page.ends_with(".md")) {
        let text = std::fs::read_to_string(root.join(&page)).unwrap();
        for block in text.split("```").skip(1).step_by(2) {
            let (language, code) = block.split_once('\n').unwrap();
            let compiled = match language {
                "" | "text" | "sh" | "toml" | "dockerfile" => continue,
                "rust" if TESTED.contains(&&*page) => true,
                _ => code == include_str!("manual/devices.rs"),
            };
            assert!(compiled, "nothing compiles this listing of {page}:\n{block}");
        }
    }
}
