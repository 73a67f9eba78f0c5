FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /out/keyward ./cmd/api
RUN mkdir /out/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/keyward /keyward
# "keyward import -" keeps its input here.
COPY --from=build --chown=65532:65532 /out/tmp /tmp
USER 65532:65532
# The default, loopback, cannot be reached from outside a container.
ENV HTTP_ADDR=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD ["/keyward", "health"]
ENTRYPOINT ["/keyward"]
CMD ["serve"]
