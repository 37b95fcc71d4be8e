FROM python:3.11-slim

RUN apt-get update && apt-get install -y --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
RUN pip install --no-cache-dir -r /source/requirements.txt /source \
    && useradd --create-home deskhand && install -d -o deskhand /data

USER deskhand
WORKDIR /data
ENV DESKHAND_HOME=/data/home DESKHAND_CACHE=/data/cache HF_HOME=/data/cache/hub \
    STREAMLIT_SERVER_HEADLESS=true
VOLUME /data
EXPOSE 8501
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8501/health')"]
CMD ["deskhand", "--address", "0.0.0.0", "--port", "8501"]
