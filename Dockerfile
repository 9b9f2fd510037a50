FROM python:3.11-slim-trixie AS build
COPY . /source
RUN python -m venv /opt/sitepred && /opt/sitepred/bin/pip install --no-cache-dir /source

FROM python:3.11-slim-trixie
# `sitepred backup` needs a pg_dump no older than the server in docker-compose.yml.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home sitepred \
    && install --directory --owner sitepred --mode 700 /data
COPY --from=build /opt/sitepred /opt/sitepred
ENV PATH=/opt/sitepred/bin:$PATH \
    SITEPRED_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/data/cache/numba
USER sitepred
WORKDIR /home/sitepred
VOLUME /data
EXPOSE 8000
CMD ["sitepred", "serve", "--host", "0.0.0.0", "--port", "8000"]
