package embedded_test

import (
	"fmt"

	"github.com/muster/muster/service/embedded"
)

func ExampleStart() {
	_, err := embedded.Start(embedded.Options{Listen: "0.0.0.0:0"})
	fmt.Println(err)
	// Output: refusing to listen for NATS clients on 0.0.0.0:0 without authentication: set --token, or give the NATS config users and no no_auth_user, or use --listen 127.0.0.1:4222
}
