# The worker and the web app. Neo4j runs beside them, so the image needs no Java.
FROM python:3.13-slim
RUN --mount=type=bind,target=/source pip install --no-cache-dir /source \
    && useradd --system webdelta \
    && install --directory --owner webdelta --mode 700 /data
USER webdelta
ENV WEBDELTA_HOME=/data
WORKDIR /data
ENTRYPOINT ["webdelta"]
CMD ["run"]
