FROM python:3.11-slim AS build
RUN python -m venv /opt/qreuse
WORKDIR /source
COPY . .
RUN /opt/qreuse/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 qreuse \
    && install -d -o qreuse /var/lib/qreuse /var/cache/qreuse
COPY --from=build /opt/qreuse /opt/qreuse
ENV PATH=/opt/qreuse/bin:$PATH \
    QREUSE_DATA_DIR=/var/lib/qreuse \
    NUMBA_CACHE_DIR=/var/cache/qreuse
USER 10001
WORKDIR /home/qreuse
# On another kind of processor, a worker compiles the kernels again, into the same folder.
RUN qreuse compile
EXPOSE 8000
CMD ["qreuse", "serve", "--host", "0.0.0.0"]
