# Packs what `npm ci` built. The bundle needs no node_modules, and writes only to the journal that it is given.
ARG BASE=gcr.io/distroless/nodejs24-debian13:nonroot
FROM ${BASE}

LABEL org.opencontainers.image.title=kube-reclaim \
      org.opencontainers.image.version=0.2.0 \
      org.opencontainers.image.licenses=Apache-2.0

# The modes are set, as the builder's umask may hide the files from the user below.
COPY --chmod=755 package.json LICENSE /app/
COPY --chmod=755 dist /app/dist

# By number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/nodejs/bin/node", "/app/dist/reclaim.js"]
CMD ["--help"]
