# The standard image:   docker build -t allonym .
# With GLiNER as well:  docker build -t allonym:gliner --target gliner .
# Models are baked in, so a container needs no network but its providers'.
FROM python:3.11-slim AS build
ENV PATH=/opt/allonym/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY . .
RUN python -m venv /opt/allonym && pip install --constraint constraints.txt .
RUN python -m anonymization.engine.tagger /opt/models/tagger

FROM build AS build-gliner
ARG GLINER_MODEL=urchade/gliner_multi_pii-v1
ARG GLINER_REVISION=main
# PyPI's torch for Linux brings CUDA along. Give the address of a CPU-only index for a small image.
ARG TORCH_INDEX_URL
RUN pip install ${TORCH_INDEX_URL:+--index-url $TORCH_INDEX_URL} torch==2.13.0 \
    && pip install '.[gliner]'
RUN HF_HOME=/opt/models/hub python -c "from gliner import GLiNER; \
GLiNER.from_pretrained('$GLINER_MODEL', revision='$GLINER_REVISION')" \
    && chmod -R a+rX /opt/models

FROM python:3.11-slim AS runtime
RUN useradd --uid 10001 --no-create-home --home-dir /data allonym \
    && install -d -o allonym -m 700 /data
ENV PATH=/opt/allonym/bin:$PATH \
    ALLONYM_DATA_DIR=/data \
    ALLONYM_MODEL_DIR=/opt/models/tagger \
    HF_HOME=/opt/models/hub \
    HF_HUB_OFFLINE=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1:8000'); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
CMD ["allonym", "serve", "--host", "0.0.0.0", "--port", "8000"]

FROM runtime AS gliner
COPY --from=build-gliner /opt /opt

FROM runtime AS standard
COPY --from=build /opt /opt
