"""Solves a Poisson problem with three of PETSc's solvers, and compares with the known solution."""

from petsc4py import PETSc

SIDE = 40

matrix = PETSc.Mat().createAIJ([SIDE**2, SIDE**2], nnz=(5, 4))
for row in range(*matrix.getOwnershipRange()):
    y, x = divmod(row, SIDE)
    matrix[row, row] = 4
    for is_inside, offset in [(x > 0, -1), (x < SIDE - 1, 1), (y > 0, -SIDE), (y < SIDE - 1, SIDE)]:
        if is_inside:
            matrix[row, row + offset] = -1
matrix.assemble()
expected, right_side = matrix.createVecs()
expected.setRandom()
matrix.mult(expected, right_side)

for name in ["gamg", "hypre", "mumps"]:
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    solver.setTolerances(rtol=1e-12)
    solver.setType("preonly" if name == "mumps" else "cg")
    solver.getPC().setType("lu" if name == "mumps" else name)
    if name == "mumps":
        solver.getPC().setFactorSolverType(name)
    solution = expected.duplicate()
    solver.solve(right_side, solution)
    error = (solution - expected).norm()
    assert solver.getConvergedReason() > 0 and error < 1e-8, (name, error)
    PETSc.Sys.Print(f"{name} solved it on {PETSc.COMM_WORLD.size} ranks")
