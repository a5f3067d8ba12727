# From the top of the checkout:
#   docker build -t tally -f docker/Dockerfile .
# For a GPU, give a Debian or Ubuntu base that holds such a Kokkos, with Kokkos_ROOT set:
#   docker build -t tally -f docker/Dockerfile --build-arg BASE=my-kokkos --build-arg PRESET=cuda .
ARG BASE=debian:trixie-slim

FROM ${BASE} AS build
ARG PRESET=openmp
COPY docker/install-packages.sh /usr/local/share/
RUN if [ "$PRESET" = openmp ]; then bash /usr/local/share/install-packages.sh build; else \
      apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends g++ cmake ninja-build \
        pkgconf libyaml-cpp-dev libfmt-dev libcli11-dev nlohmann-json3-dev libxxhash-dev libfast-float-dev \
        libzip-dev zlib1g-dev; fi
COPY . /source
WORKDIR /source
# The default runs on any processor. -march=x86-64-v3 is faster on those that have AVX2.
ARG CXXFLAGS=
RUN cmake --preset "$PRESET" -G Ninja -DTALLY_BUILD_TESTS=OFF -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON \
    && cmake --build --preset "$PRESET" --parallel "$(nproc)" \
    && docker/make-archive.sh "build/$PRESET" /tmp/tally.tar.gz && tar -xf /tmp/tally.tar.gz -C /opt
RUN DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates python3-dev python3-venv \
    && python3 -m venv /tools && /tools/bin/pip install scikit-build-core nanobind auditwheel patchelf wheel \
    && PATH=/tools/bin:$PATH docker/make-wheel.sh build/wheel dist && python3 -m zipfile -e dist/*.whl /opt/tally/python

FROM ${BASE}
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-numpy \
    python3-matplotlib && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/tally /opt/tally
# A bare base has no useradd.
RUN echo 'tally:x:10001:10001::/home/tally:/bin/sh' >>/etc/passwd && echo 'tally:x:10001:' >>/etc/group \
    && install -d -o tally -g tally /home/tally && ln -s /opt/tally/inputs /home/tally/inputs
ENV PATH=/opt/tally/bin:$PATH PYTHONPATH=/opt/tally/python
USER tally
WORKDIR /home/tally
ENTRYPOINT ["tally"]
CMD ["--help"]
