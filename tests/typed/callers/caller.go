package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"app/model"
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
