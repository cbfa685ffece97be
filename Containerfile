# Rowmill as an image: see docs/install.md.
#
#   docker build --file Containerfile --tag rowmill .
#   docker build --file Containerfile --tag rowmill:dotnet --build-arg PACKAGES=dotnet-sdk-10.0 .

FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo install --locked --path . --root /installed && strip /installed/bin/rowmill

# Ubuntu has the .NET SDK among its own packages, which Debian has not.
FROM docker.io/library/ubuntu:24.04
# Further packages, such as the .NET SDK for scripts, or ODBC drivers.
ARG PACKAGES=""
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates tzdata $PACKAGES \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home rowmill \
    && install --directory --owner rowmill --group rowmill /work /var/lib/rowmill \
    && ln --symbolic rowmill /usr/local/bin/dtexec
COPY --from=build /installed/bin/rowmill /usr/local/bin/
COPY LICENSE /usr/share/rowmill/
COPY examples /usr/share/rowmill/examples

# The history and the checkpoints go to /var/lib/rowmill.
ENV XDG_STATE_HOME=/var/lib
# Kubernetes can tell only from a number that the user is not root.
USER 10001
WORKDIR /work
ENTRYPOINT ["rowmill"]
CMD ["--help"]
