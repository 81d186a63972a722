# An image in which Clift is the OpenCL platform: docker build -t clift .
FROM rust:1.95-bookworm AS build
COPY . /source
RUN /source/scripts/dependencies && /source/packaging/tree release /tree

FROM debian:12-slim
RUN --mount=from=build,source=/tree,target=/tmp/tree --mount=source=packaging/set-up,target=/tmp/set-up \
    /tmp/set-up /tmp/tree && cp -R /tmp/tree/share/doc /usr/local/share && rm -rf /var/lib/apt/lists/*
CMD ["clift", "doctor"]
