# Build from the repository's root: docker build -f deploy/Dockerfile .
FROM golang:1.26.8-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /unseat-worker ./worker/unseat-worker

# Alpine has the CA certificates for Temporal's TLS, and wget for a health check.
FROM alpine:3.22.1
COPY --from=build /unseat-worker /usr/local/bin/
ENV HOME=/home/unseat
USER 65532:65532
ENTRYPOINT ["unseat-worker"]
