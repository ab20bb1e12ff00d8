# docs/install.md says how to run this image.
FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm run build && npm pack --ignore-scripts --pack-destination /tmp

FROM node:24-slim
RUN --mount=from=build,source=/tmp,target=/packed \
    npm install --global --ignore-scripts /packed/anyrt-*.tgz \
    && npm cache clean --force \
    && install -d -o node -g node -m 700 /data
USER node
ENV ANYRT_HOME=/data
VOLUME /data
EXPOSE 7411
ENTRYPOINT ["anyrt"]
CMD ["serve", "--bind", "0.0.0.0"]
