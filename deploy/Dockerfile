# One image is the driver, the Beam worker and the Flex Template launcher, so that all have the same code and weights.
#   docker build -f deploy/Dockerfile -t IMAGE .
FROM apache/beam_python3.11_sdk:2.79.0 AS beam
FROM gcr.io/dataflow-templates-base/python311-template-launcher-base:latest AS launcher

FROM python:3.11-slim-bookworm AS build
COPY . /source
RUN python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[dask,dataflow]" \
    && /opt/venv/bin/pip check

FROM python:3.11-slim-bookworm
COPY --from=beam /opt/apache/beam /opt/apache/beam
COPY --from=launcher /opt/google/dataflow/python_template_launcher /opt/google/dataflow/python_template_launcher
COPY --from=build /opt/venv /opt/venv
COPY deploy/dataflow/launch.py /template/launch.py
ENV PATH=/opt/venv/bin:$PATH \
    FLEX_TEMPLATE_PYTHON_PY_FILE=/template/launch.py \
    RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1 \
    OMP_NUM_THREADS=1
RUN inkaudit --help > /dev/null
# Dataflow and Flink start a worker through this program. Give `--entrypoint inkaudit` for the command line.
ENTRYPOINT ["/opt/apache/beam/boot"]
