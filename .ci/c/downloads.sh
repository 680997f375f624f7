# The outside software that the checks use, each fetched once into `cache`.
# shellcheck shell=bash disable=SC2154
source "$root/.ci/lib/cache.sh"
mpich=$cache/mpich-5.0.2
python=$cache/mpi4py-4.1.2
petsc=$cache/petsc4py-3.25.4
intel=$cache/impi-2021.18.1

fetch_mpich() {
    micromamba create -yq -p "$mpich" --override-channels -c conda-forge mpich=5.0.2
}

# The wheel is what runs. The source distribution only supplies the tests.
fetch_mpi4py() {
    python3 -m venv "$python"
    "$python/bin/pip" -q install --only-binary :all: mpi4py==4.1.2 numpy
    "$python/bin/pip" -q download --no-deps --no-binary mpi4py mpi4py==4.1.2 -d "$python"
    tar -xf "$python"/mpi4py-4.1.2.tar.gz -C "$python" --strip-components 1 mpi4py-4.1.2/{test,demo/futures}
}

fetch_petsc() {
    micromamba create -yq -p "$petsc" --override-channels -c conda-forge mpich petsc4py=3.25.4 \
        'petsc=*=real*' 'fftw=*=mpi_mpich*'
}

fetch_intel() {
    python3 -m venv "$intel"
    "$intel/bin/pip" -q install impi_rt==2021.18.1
}

need cmake make g++ gfortran binutils pkgconf python3-venv iproute2
once "$mpich" fetch_mpich
once "$python" fetch_mpi4py
once "$petsc" fetch_petsc
once "$intel" fetch_intel
