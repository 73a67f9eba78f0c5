module keyward/clients/go

go 1.26.0

require (
	github.com/golang-jwt/jwt/v5 v5.3.1
	golang.org/x/net v0.64.0
)

require golang.org/x/text v0.44.0 // indirect
