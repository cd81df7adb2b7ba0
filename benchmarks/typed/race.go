package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"runtime"
	"strconv"
	"time"

	"race/clock" // It is initialized before the model is.
	"race/model"
)

var sink float64

func main() {
	fmt.Println(time.Since(clock.Start).Nanoseconds())
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	fmt.Println(memory.HeapAlloc)

	bytes, _ := os.ReadFile("rows")
	rows := make([][]float64, len(bytes)/8/model.NumFeatures)
	for i := 0; i < len(bytes)/8; i++ {
		cell := math.Float64frombits(binary.LittleEndian.Uint64(bytes[8*i:]))
		rows[i/model.NumFeatures] = append(rows[i/model.NumFeatures], cell)
	}
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	best := [2][]int64{make([]int64, len(rows)/100), make([]int64, len(rows)/100)}
	for start := time.Now(); time.Since(start).Seconds() < seconds; {
		for who, times := range best {
			for i := range times {
				begun := time.Now()
				for _, row := range rows[100*i:][:100] {
					if who == 0 {
						sink += model.Predict(row)[0]
					} else {
						sink += score(row)
					}
				}
				if took := time.Since(begun).Nanoseconds(); times[i] == 0 || took < times[i] {
					times[i] = took
				}
			}
		}
	}
	for _, times := range best {
		var total int64
		for _, took := range times {
			total += took
		}
		fmt.Println(total)
	}
	for _, row := range rows {
		fmt.Println(model.Predict(row)[0])
	}
}
