# Any image with Python 3.11 or later and its venv module.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
RUN python3 -m venv /tools && /tools/bin/pip install --quiet uv && python3 -m venv --without-pip /app
COPY pyproject.toml uv.lock ./
RUN /tools/bin/uv export --quiet --frozen --no-dev --no-emit-project --output-file requirements.txt \
    && /tools/bin/pip --python /app/bin/python install --quiet --no-deps --requirement requirements.txt
COPY README.md ./
COPY migrations migrations
COPY service service
RUN /tools/bin/pip --python /app/bin/python install --quiet --no-deps . \
    && rm -r /app/lib/python3*/site-packages/scipy/*/tests

FROM ${BASE}
RUN useradd --uid 10001 --no-create-home --home-dir /models_store propense \
    && install -d -o propense -g propense -m 700 /models_store
COPY --from=build /app /app
ENV PATH=/app/bin:$PATH PROPENSE_HOST=0.0.0.0 PROPENSE_STORE=/models_store
USER 10001
VOLUME /models_store
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=20s CMD ["python", "-c", \
    "import os, urllib.request as u; u.build_opener(u.ProxyHandler({})).open(f\"http://127.0.0.1:{os.getenv('PROPENSE_PORT', 8000)}/health/ready\")"]
ENTRYPOINT ["propense"]
CMD ["serve"]
