FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
# For the neural models, build with: --build-arg EXTRAS="--extra neural"
ARG EXTRAS=""
RUN UV_PROJECT_ENVIRONMENT=/opt/truelabel uv sync --frozen --no-dev --no-editable --no-cache $EXTRAS

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home truelabel && install -d -o truelabel -m 700 /data
COPY --from=build /opt/truelabel /opt/truelabel
ENV PATH=/opt/truelabel/bin:$PATH TRUELABEL_HOME=/data
USER truelabel
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["truelabel", "up", "--host", "0.0.0.0"]
