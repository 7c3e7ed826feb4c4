FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/reticent && /opt/reticent/bin/pip install --no-cache-dir -c requirements.lock ".[discord,matrix]"

FROM python:3.11-slim
COPY --from=build /opt/reticent /opt/reticent
ENV PATH=/opt/reticent/bin:$PATH OMP_NUM_THREADS=1
# Every command finds reticent.toml here.
WORKDIR /etc/reticent
USER 10001:10001
EXPOSE 8080 8081 8470 9464
HEALTHCHECK --interval=15s --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/readyz', timeout=10)"]
ENTRYPOINT ["reticent"]
CMD ["run"]
