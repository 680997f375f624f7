//! Exporting one function under several names.

/// The instruction that jumps to a symbol.
macro_rules! jump {
    () => {
        cfg_select! {
            target_arch = "x86_64" => "jmp {}",
            target_arch = "riscv64" => "tail {}",
            any(target_arch = "aarch64", target_arch = "loongarch64") => "b {}",
        }
    };
}

/// Exports `$name` as a jump to the function `$target`.
macro_rules! alias {
    ($name:expr, $target:path) => {
        const _: () = {
            #[unsafe(naked)]
            #[unsafe(export_name = $name)]
            extern "C" fn alias() {
        std::arch::naked_asm!($crate::alias::jump!(), sym $target)
            }
        };
    };
}
pub(crate) use {alias, jump};
