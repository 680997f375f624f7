//! Writes the Fortran bindings: the library's symbols, and the sources that programs compile with.

pub mod entry;
pub mod interface;
pub mod source;

use crate::table::{Function, Parameter};

impl Function {
    fn has_fortran_binding(&self) -> bool {
        !self.flags.contains('x')
    }

    /// Whether Fortran passes its addresses and attributes as `INTEGER`.
    fn is_from_mpi_1(&self) -> bool {
        self.flags.contains('o')
    }

    /// Whether it is a `_c` form, which only `mpi_f08` has.
    fn is_large(&self) -> bool {
        self.name.ends_with("_c")
    }

    /// `MPI_Pcontrol` is the one subroutine without.
    fn has_ierror(&self) -> bool {
        self.gives.is_none() && !self.is_variadic()
    }

    /// Whether `mpi` also has a form that gives a `TYPE(C_PTR)`.
    fn has_pointer_form(&self) -> bool {
        self.list_parameters().any(|parameter| parameter.name == "baseptr")
    }

    /// The end of its specific name in `mpi_f08`.
    fn get_f08_suffix(&self) -> &'static str {
        if self.has_kind("void") { "f08ts" } else { "f08" }
    }

    /// Fortran programs do not pass their command line.
    fn is_command_line(&self, parameter: &Parameter) -> bool {
        let has_argc = self.list_parameters().any(|it| it.name == "argc");
        has_argc && matches!(&*parameter.name, "argc" | "argv")
    }

    fn list_fortran_parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.list_parameters().filter(|parameter| !self.is_command_line(parameter))
    }
}

/// The specific name of a procedure of `mpi_f08` under `PMPI_`, as MPICH has it.
fn get_profiling_name(specific_name: &str) -> String {
    format!("P{}", specific_name.replacen('_', "R_", 1))
}
