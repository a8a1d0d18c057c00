// Testing this package compiles and vets the parts of the standard library that most tests need.
package seed

import (
	_ "bufio"
	_ "container/heap"
	_ "container/list"
	_ "context"
	_ "encoding/json"
	_ "log"
	_ "regexp"
	"testing"
)

func TestNothing(t *testing.T) {}
