# Ledger's images: --target server (the default) or loadtest. docs/operators/containers.md is the manual.

# The builder may be any image with Rust, a C compiler and glibc's static libraries.
ARG BUILDER=rust:1.95-bookworm

FROM ${BUILDER} AS builder
ARG PROFILE=release
WORKDIR /source
COPY . .
RUN sh docker/static.sh /out "${PROFILE}"

# image.sh takes the rest of this file from the next line, to use it with binaries that were built on the host.
FROM scratch AS base
# A new volume takes its owner from the folder that it covers.
COPY --from=builder --chown=65532:65532 /out/empty /data
# The user is a number, so that Kubernetes can tell that it is not root.
USER 65532:65532
WORKDIR /data

FROM base AS loadtest
COPY --from=builder /out/ledger-loadtest /ledger-loadtest
# SIGINT ends a run early, with its report.
STOPSIGNAL SIGINT
ENTRYPOINT ["/ledger-loadtest"]

FROM base AS server
COPY --from=builder /out/ledger /ledger
# A volume that servers share can go here.
COPY --from=builder --chown=65532:65532 /out/empty /store
# The grace leaves time to save rooms and close clients within the 10 s that `docker stop` allows.
ENV LEDGER_LISTEN=0.0.0.0:4433 LEDGER_HTTP=0.0.0.0:9090 LEDGER_DATA=/data LEDGER_DRAIN_GRACE=3s
VOLUME /data
EXPOSE 4433/udp 9090/tcp
HEALTHCHECK --interval=5s --timeout=6s --start-period=60s CMD ["/ledger", "health"]
ENTRYPOINT ["/ledger"]
CMD ["serve"]
