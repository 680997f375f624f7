# An image with mpirun-rs and the examples. docs/clusters.md shows how to run it.
ARG BUILDER_IMAGE=rust:1.100-bookworm
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BUILDER_IMAGE} AS build
# `release` or `debug`
ARG PROFILE=release
WORKDIR /src
COPY . .
RUN cargo build --locked --profile "$(echo "$PROFILE" | sed s/debug/dev/)" --workspace --lib --bins --examples \
    && examples=$(basename -s .rs examples/*.rs) \
    && cd "target/$PROFILE/examples" \
    && install -D --strip --target-directory /out ../mpirun-rs $examples

FROM ${BASE_IMAGE}
COPY --from=build /out /usr/local/bin
# nobody, by number so that Kubernetes can tell that it is not root
USER 65534:65534
ENTRYPOINT ["mpirun-rs"]
CMD ["hello"]
