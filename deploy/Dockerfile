# From the top of the checkout: docker build --pull -f deploy/Dockerfile -t muster .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH VERSION=dev
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/muster ./cmd/muster
RUN sh deploy/licenses.sh /out/doc && cp LICENSE NOTICE.md /out/doc && mkdir /empty

FROM scratch
COPY --from=build /out/muster /usr/bin/muster
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /empty /data
COPY --from=build --chown=65532:65532 /empty /tmp
COPY --from=build /out/doc /usr/share/doc/muster
USER 65532:65532
# On these addresses Muster refuses to start without MUSTER_TOKEN.
ENV MUSTER_LISTEN=0.0.0.0:4222 MUSTER_HTTP=0.0.0.0:8000 MUSTER_DATA=/data
EXPOSE 4222 8000
VOLUME /data
ENTRYPOINT ["/usr/bin/muster"]
CMD ["serve"]
