package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"app/model"
	"app/terms"
)

func number(feature int, cell string) *float64 {
	if value, err := model.Encode(feature, cell); err == nil {
		return &value
	}
	return nil
}

func answer(line string, reply chan string) {
	cells := strings.Split(line, ",")
	input := model.Input{
		LoanAmount: number(model.FeatureLoanAmount, cells[0]),
		Class:      number(model.FeatureClass, cells[1]),
	}
	if cells[2] != "-" {
		input.Town = model.Ptr(cells[2])
	}
	x := input.Encode()
	reply <- fmt.Sprint(model.Classes[model.Classify(x)], " ", model.Predict(x)[1])
}

func main() {
	file, _ := os.Open("requests")
	for requests := json.NewDecoder(file); requests.More(); {
		var input terms.Input
		requests.Decode(&input)
		if x, err := input.Encode(); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(x[0], x[1], x[2])
		}
	}
	text, _ := io.ReadAll(os.Stdin)
	var replies []chan string
	for i, line := range strings.Fields(string(text)) {
		replies = append(replies, make(chan string))
		go answer(line, replies[i])
	}
	for _, reply := range replies {
		fmt.Println(<-reply)
	}
	defer func() {
		if fmt.Sprint(recover()) == "a row has 3 values, not 4" {
			fmt.Println("refused")
		}
	}()
	model.Predict(make([]float64, 4))
}
