# After scripts/package, from the project's root: docker build -f examples/ci/Dockerfile -t kernels . && docker run kernels
FROM debian:12-slim
COPY dist/clift_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/clift_*.deb cmake gcc libc6-dev make ocl-icd-opencl-dev \
    && rm -rf /tmp/clift_*.deb /var/lib/apt/lists/*
COPY examples /examples
CMD ["/examples/ci/ctest.sh", "/tmp/build"]
